"""From the briefing to the handoff: start, note, end, park and approve."""
