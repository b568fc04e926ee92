"""From all the checked batches to what their labels mean, and so to `Rows`."""
