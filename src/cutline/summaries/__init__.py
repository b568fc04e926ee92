"""The summaries that rows reduce to. They add up, and every result is read off one."""
