/** Whether the names agree except for two neighbouring characters at most, and in half their length. */
export function isSlip(a: string, b: string): boolean {
  const shorter = Math.min(a.length, b.length);
  let same = 0;
  while (same < shorter && a[same] === b[same]) same++;
  for (let back = -1; same < shorter && a.at(back) === b.at(back); back--) same++;
  const differing = Math.max(a.length, b.length) - same;
  return differing <= 2 && differing <= same;
}
