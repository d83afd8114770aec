"""From any model's next-token rows to sampled sentences."""
