"""Bayesian linear classification: a Gaussian over weights, and a link."""
