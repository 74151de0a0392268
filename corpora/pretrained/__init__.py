"""What other people's models give: word vectors, image features and Benepar's trees."""
