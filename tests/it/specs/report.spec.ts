import { expect, test } from '@playwright/test';

for (const [width, colorScheme] of [
  [1280, 'light'],
  [360, 'dark'],
] as const) {
  test(`${width} pixels, ${colorScheme}`, async ({ page }) => {
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.goto(process.env.REPORT!);
    const firstSection = page.locator('section').first();
    await expect(firstSection.getByRole('heading', { level: 3 })).toContainText([
      'Bugs',
      'Usability issues',
      'Known and accepted',
      'Recommended improvements',
      'Tested areas',
      'Checks',
      'Features',
      'Not tested',
      'Refused by the guard',
      'Map of the app',
    ]);
    await expect(firstSection.getByRole('listitem').filter({ hasText: 'Refunds' })).toContainText(
      'inconclusive',
    );
    await expect(
      firstSection.getByText('No time was left to replay 2 more features'),
    ).toBeVisible();

    // A link opens the finding that it names.
    await expect(firstSection.getByText('label is right')).toBeHidden();
    await firstSection.getByRole('link', { name: 'label is wrong' }).first().click();
    await expect(firstSection.getByText('label is right')).toBeInViewport();

    await page
      .locator('details')
      .evaluateAll((elements) => elements.map((element) => element.setAttribute('open', '')));
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await expect(page.locator('img')).toHaveCount(0);
    expect(requests).toEqual([process.env.REPORT]);

    await expect(page.locator('.map rect:visible')).toHaveCount(63);
    const map = page.locator('.map').last();
    const overflowWidth = await map.evaluate(
      (element) => element.scrollWidth - element.clientWidth,
    );
    expect(overflowWidth).toBeLessThanOrEqual(width > 1000 ? 0 : 100);
    const overlapping = await page.locator('.map text:visible').evaluateAll((texts) => {
      const boxes = texts.map((text) => text.getBoundingClientRect());
      const boxesOverlap = (a: DOMRect, b: DOMRect) =>
        a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
      const overlappingTexts = texts.filter((_, i) =>
        boxes.some((box, j) => i !== j && boxesOverlap(boxes[i], box)),
      );
      return overlappingTexts.map((text) => text.textContent);
    });
    expect(overlapping).toEqual([]);
  });
}
