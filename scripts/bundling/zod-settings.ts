import * as z from 'zod';

// zod would generate code for each object schema on first use, which pays off only after thousands of parses.
z.config({ jitless: true });
