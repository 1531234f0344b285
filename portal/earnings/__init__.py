"""What workers have earned: rewards, and a ledger of bonuses. No money moves."""
