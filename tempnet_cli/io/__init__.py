"""Tables in and out. Reading has four stages: bytes, dialect, schema, typed batches."""
