"""Text style transfer from a thousand example rewrites."""
