"""What is known of one call's rows, each thing worked out once."""
