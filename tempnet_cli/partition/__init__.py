"""Ways to cut the steps into intervals. Each gives the sorted first steps, beginning with 0."""
