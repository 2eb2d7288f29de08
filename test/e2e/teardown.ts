import { afterAll } from "vitest";
import { killPrograms } from "./programs.ts";

afterAll(killPrograms);
