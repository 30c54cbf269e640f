"""What the rules of tracks and loops share."""
