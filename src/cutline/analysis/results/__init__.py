"""What the analyses return: frozen, and made of plain values."""
