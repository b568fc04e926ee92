"""What each result says and shows, as documents and charts for `render` to draw."""
