"""Models that llama-server or vLLM runs, which give only the likeliest tokens of each step."""
