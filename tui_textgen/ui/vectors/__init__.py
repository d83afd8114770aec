"""The Vectors screen: training word vectors, and questioning them."""
