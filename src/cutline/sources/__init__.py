"""Where rows come from: memory, files or a cluster. Knows no formula."""
