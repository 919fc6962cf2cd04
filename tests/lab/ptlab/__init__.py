# SPDX-License-Identifier: GPL-2.0
"""Crashes real kernels on an emulated Intel PT unit and keeps the true answer for each."""
