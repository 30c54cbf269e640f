"""Questions about choices: objectives, advice, and the list of decisions."""
