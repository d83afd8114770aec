"""The Play screen: a corpus, its heatmap, the temperature and the stream."""
