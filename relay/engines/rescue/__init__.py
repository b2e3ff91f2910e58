"""What an agent that left no handoff was doing."""
