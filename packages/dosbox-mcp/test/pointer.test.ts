import { expect, test } from "vitest";
import { launchGuest } from "./support/guests.js";
import { useServer } from "./support/server.js";

const client = useServer();
const call: typeof client.call = (...args) => client.call(...args);

async function run(method: string, settings: Record<string, number[]> = {}) {
  const guest = await launchGuest(client, "POINTER.COM", { cycles: 1000 });
  await guest.write("method", guest.offsetOf(method));
  for (const [label, words] of Object.entries(settings)) await guest.write(label, ...words);
  await call("continue", { until: guest.at(method) });
  await call("continue", { timeout: 0 });
  return guest;
}

test.each([
  ["40 columns of text", "by_driver", { mode: [1] }, [320, 96]],
  ["a range in pixels", "by_driver", { range: [0, 319, 0, 199] }, [160, 100]],
  ["a range in pixels with a margin", "by_position", { range: [0, 303, 0, 183] }, [160, 100]],
  ["a finer range", "by_position", { range: [0, 1279, 0, 799] }, [640, 400]],
])("the middle of the screen is the middle for %s", async (_, method, settings, place) => {
  const guest = await run(method, settings);
  expect(await call("mouse", { x: 320, y: 200 })).toMatchObject({ delivered: true });
  const [x = 0, y = 0] = await guest.read("place", 2);
  expect([x, y & ~1]).toEqual(place);
});

test("a range fences the pointer in, and outside it nothing is clicked", async () => {
  const guest = await run("by_driver", { range: [160, 480, 50, 150] });
  expect(await call("mouse", { x: 320, y: 200 })).toMatchObject({ delivered: true });
  expect(await guest.read("place", 2)).toEqual([320, 100]);
  expect(await call("mouse", { x: 10, y: 200, button: "left" })).toMatchObject({
    delivered: false,
    note: expect.stringContaining("the button was not pressed"),
  });
  expect(await guest.read("place", 3)).toEqual([160, 100, 0]);
});

test.each([
  ["by_mickeys", 2],
  ["by_handler", 0],
  ["by_packets", 0],
])("a pointer that moves %s is steered to the pixel, and dragged on", async (method, slowness) => {
  const guest = await run(method, { slowness: [slowness] });
  expect(await call("mouse", { x: 500, y: 90, button: "left", action: "press" })).toMatchObject({
    delivered: true,
  });
  expect(await guest.read("place", 2)).toEqual([250, 45]);
  expect(await call("mouse", { x: 400, y: 120, button: "left", action: "release" })).toMatchObject({
    delivered: true,
  });
  expect(await guest.read("place", 2)).toEqual([200, 60]);
});

test("a pointer that cannot be seen is not said to have arrived", async () => {
  const guest = await run("by_packets", { colour: [0] });
  expect(await call("mouse", { x: 100, y: 60 })).toMatchObject({
    delivered: false,
    note: expect.stringContaining("not seen to arrive"),
  });
  expect(await guest.read("place", 2)).toEqual([50, 30]);
});

test("stepping back through steered motion comes out the same", async () => {
  const guest = await run("by_packets");
  await call("mouse", { x: 60, y: 40 });
  await call("pause");
  expect(await call("step_back", { count: 3000 })).toMatchObject({ steps: 3000 });
  await call("continue", { timeout: 0 });
  await expect.poll(() => guest.read("place", 2)).toEqual([30, 20]);
});
