"""Working for hitting probabilities, hitting times and sums until absorption."""
