"""Count and sort at the speed of the hardware."""
