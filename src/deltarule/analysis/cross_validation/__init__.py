"""Compares models by the likelihood of responses that their estimates did not rest on."""
