/** What `shopd` and `logpack` read while they are recorded. */
import { upTo } from "../lists.ts";
import { Random } from "../random.ts";

const REQUEST_COUNT = 360;
/** As in shopd.h. */
const REQUEST_BYTES = 256;
/** This request changes the prices, so the next one, for deals, has to rebuild the price index. */
const PRICE_CHANGE = 216;

const CLIENTS = ["shop-ios/4.2", "shop-android/4.1 (tablet)", "storefront/12.0 (server-side rendering)"];

function requestLine(n: number, random: Random): string {
  const deals = `GET /deals/${random.between(3, 11)}?sort=price&under=${random.between(1000, 9000)}`;
  if (n === PRICE_CHANGE) return "POST /prices/7";
  if (n === PRICE_CHANGE + 1) return deals;
  return random.weighted([
    [`GET /products/${random.between(0, 12)}`, 25],
    [`GET /products/${random.between(0, 400)}`, 25],
    [deals, 30],
    [`POST /checkout/${random.between(0, 9999)}?items=${random.between(2, 30)}`, 18],
    ["GET /favicon.ico", 2],
  ]);
}

function requests(): string[] {
  const random = new Random(1);
  return upTo(REQUEST_COUNT).map((n) => {
    const mayFail = n !== PRICE_CHANGE + 1 && random.chance(0.03);
    const user = n === PRICE_CHANGE ? 1 : mayFail ? 99 : random.between(2, 17);
    return [
      `${requestLine(n, random)} HTTP/1.1`,
      "Host: shop.example",
      `User-Agent: ${random.pick(CLIENTS)}`,
      "Accept: application/json",
      `Authorization: Bearer demo-user-${user}`,
      "\r\n",
    ].join("\r\n");
  });
}

export const serverInput = (): string =>
  requests()
    .map((request) => request.padEnd(REQUEST_BYTES))
    .join("");

export const logInput = (): string => requests().slice(0, 140).join("");
