"""From any model's next-token rows to drawn sentences."""
