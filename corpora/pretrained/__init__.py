"""What other people's models give: a text's states, image features and Benepar's trees."""
