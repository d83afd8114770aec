"""The Attention screen: a translator or a captioner, and where it looks as it writes."""
