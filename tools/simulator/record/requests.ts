// Generates the HTTP requests that two example programs read from standard input while QEMU records them: the
// server `shopd` and the log compressor `logpack`.

import { upTo } from "../lists.ts";
import { Random } from "../random.ts";

const REQUEST_COUNT = 360;
const LOGGED_REQUEST_COUNT = 140;
/** `shopd` reads requests of this fixed size. It must match programs/shopd/shopd.h. */
const REQUEST_BYTES = 256;
/** This request changes the prices, so the next one, for deals, has to rebuild the price index. */
const PRICE_CHANGE_INDEX = 216;

const ADMINISTRATOR = 1;
const UNKNOWN_USER = 99;
const CLIENTS = ["shop-ios/4.2", "shop-android/4.1 (tablet)", "storefront/12.0 (server-side rendering)"];

function requestLine(index: number, random: Random): string {
  const deals = `GET /deals/${random.between(3, 11)}?sort=price&under=${random.between(1000, 9000)}`;
  if (index === PRICE_CHANGE_INDEX) return "POST /prices/7";
  if (index === PRICE_CHANGE_INDEX + 1) return deals;
  return random.weighted([
    [`GET /products/${random.between(0, 12)}`, 25],
    [`GET /products/${random.between(0, 400)}`, 25],
    [deals, 30],
    [`POST /checkout/${random.between(0, 9999)}?items=${random.between(2, 30)}`, 18],
    ["GET /favicon.ico", 2],
  ]);
}

function chooseUser(index: number, random: Random): number {
  // The request after the price change must be authorized, or it would not be the slow one.
  const isUnknownUser = index !== PRICE_CHANGE_INDEX + 1 && random.chance(0.03);
  if (index === PRICE_CHANGE_INDEX) return ADMINISTRATOR;
  return isUnknownUser ? UNKNOWN_USER : random.between(2, 17);
}

function requests(): string[] {
  const random = new Random(1);
  return upTo(REQUEST_COUNT).map((index) => {
    const user = chooseUser(index, random);
    return [
      `${requestLine(index, random)} HTTP/1.1`,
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

export const logInput = (): string => requests().slice(0, LOGGED_REQUEST_COUNT).join("");
