"""Using a trained model: parsing, voting, and looking at its rules."""
