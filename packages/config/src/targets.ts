import * as z from 'zod';
import { httpUrl, section } from './fields.ts';

export const targetSchema = section({ webhook: httpUrl });

export type Target = z.output<typeof targetSchema>;
