kind: issues
senders: { operator: ['*'] }
