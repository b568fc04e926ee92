"""From the options that a user gave to a `Plan` of the columns to read."""
