"""Four plugins that use nothing beyond the manual. Each module is one."""
