"""Edge activity from node activity and the static network (Bagrow & Lehmann 2021)."""
