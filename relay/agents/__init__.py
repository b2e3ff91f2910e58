"""What relay knows of each coding tool."""
