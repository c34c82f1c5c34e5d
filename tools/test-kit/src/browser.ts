import { execFileSync } from "node:child_process";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { hasTool } from "./index.js";

export type { Page };

export const hasChromium = hasTool("chromium", "chromium");

/** One Chromium for the enclosing suite. The returned function opens a page, whose errors fail the test. */
export function useChromium(): (url: string) => Promise<Page> {
  let browser: BrowserContext;
  beforeAll(async () => {
    const executablePath = execFileSync("which", ["chromium"]).toString().trim();
    browser = await chromium.launchPersistentContext("", { executablePath });
  });
  afterAll(() => browser.close());
  return async (url) => {
    const page = await browser.newPage();
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(complaints).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const shows = (page: Page, selector: string) => expect.poll(() => page.textContent(selector));

export const press = (page: Page, name: string): Promise<void> => page.getByRole("button", { name }).click();

/** Of a pixel of the canvas, as "red,green,blue". */
export const colour = (page: Page, x = 9, y = 9) =>
  expect.poll(() =>
    page.evaluate(
      `document.querySelector("canvas").getContext("2d").getImageData(${x}, ${y}, 1, 1).data.slice(0, 3).join()`,
    ),
  );
