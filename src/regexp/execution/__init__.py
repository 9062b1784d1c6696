"""Carries out a plan: trains its stacks, here or elsewhere, resumes them, and stores the runs."""
