"""What is asked of a model, the job that measures it, and how the numbers are shown."""
