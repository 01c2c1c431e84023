/** Who is in the sample community. No one in it is a person: members are an adjective and an animal. */
import { TOPICS, type Topic } from "./phrases.js";

export const READER = "sample-reader";
export const CELEBRITY = "sample-celebrity";
export const PRIVATE = "sample-private";
export const NEWCOMER = "sample-newcomer";
export const CAMPAIGN = "sample-campaign";

/** The accounts that a visitor can sign in as. */
export const CAST = [
  { id: READER, name: "Sample Reader", story: "Follows many accounts, and has some catching up to do." },
  { id: CELEBRITY, name: "Sample Celebrity", story: "Followed by thousands, Sample Reader among them." },
  { id: PRIVATE, name: "Sample Private", story: "Approves each follower, and has requests waiting." },
  { id: NEWCOMER, name: "Sample Newcomer", story: "Follows no one yet, so the feed starts empty." },
];

const ADJECTIVES = `Agile Bashful Bold Brisk Calm Candid Cheerful Clever Cosy Curious Dapper Daring Deft Dreamy Eager
  Early Earnest Fearless Fleet Fond Gentle Giddy Gleeful Hardy Hearty Honest Hopeful Humble Jaunty Jolly Keen Kindly
  Lively Loyal Mellow Mindful Modest Nimble Patient Placid Plucky Polite Quick Quiet Restless Roaming Rustic Sleepy Snug
  Spry Steady Stoic Thrifty Tidy Upbeat Wakeful Wily Wistful Witty Zesty`.split(/\s+/);

const ANIMALS = `Alpaca Badger Beaver Bison Capybara Cheetah Curlew Dingo Dolphin Dormouse Egret Elk Ferret Gazelle
  Gecko Gibbon Hedgehog Heron Ibex Iguana Jackdaw Kestrel Koala Lemur Llama Lynx Magpie Manatee Marmot Meerkat Narwhal
  Newt Ocelot Octopus Okapi Osprey Otter Panda Pelican Penguin Puffin Quokka Raccoon Seal Tapir Toucan Vole Walrus
  Wombat Yak`.split(/\s+/);

export interface Member {
  id: string;
  name: string;
  /** What it mostly writes about. */
  topic: Topic;
}

/** Shares no factor with the number of names, so stepping by it reaches each once, and neighbours look unalike. */
const STRIDE = 1141;
const NAMES = ADJECTIVES.flatMap((adjective) => ANIMALS.map((animal) => `${adjective} ${animal}`));

/** The most followed come first. */
export const MEMBERS: Member[] = NAMES.map((_, rank) => {
  const name = NAMES[(486 + rank * STRIDE) % NAMES.length] as string;
  return { id: name.toLowerCase().replace(" ", "-"), name, topic: TOPICS[rank % TOPICS.length] as Topic };
});

export function topicId(topic: Topic): string {
  return `topic:${topic}`;
}
