/** Makes up what the sample community does, for its history and for its live activity alike. */
import type { BatchPost } from "../contract/schemas.js";
import { CAMPAIGN, CELEBRITY, MEMBERS, type Member, topicId } from "./cast.js";
import { ANNOUNCEMENTS, CAMPAIGN_NEWS, CAPTIONS, PHRASES, REPLIES, TOPICS } from "./phrases.js";

const REGULARS_SHARE = 0.85;
const PICTURES = 1000;
const PICTURE_SHARE = 0.1;
const SECOND_PICTURE_SHARE = 0.25;
const OWN_TOPIC_SHARE = 0.6;
const TO_TOPIC_SHARE = 0.4;
const MILESTONE_TREES = 500;
const GOAL_TREES = 5000;

export class Writer {
  /** Phrases are taken in turn, so that one doesn't come round again soon. */
  readonly #turns = new Map<readonly string[], number>();

  /** `origin` is where the demo serves its pictures. */
  constructor(
    readonly random: () => number,
    readonly origin: string,
  ) {}

  chance(share: number): boolean {
    return this.random() < share;
  }

  below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  /** The higher the `skew`, the more often one of the most followed. At 1, all are as likely. */
  member(skew: number): Member {
    return MEMBERS[Math.floor(MEMBERS.length * this.random() ** skew)] as Member;
  }

  /** Most posts come from the best followed tenth, evenly, so that no one member fills a feed. */
  author(): Member {
    return MEMBERS[this.below(this.chance(REGULARS_SHARE) ? MEMBERS.length / 10 : MEMBERS.length)] as Member;
  }

  post(
    { id: author, topic: favourite }: Omit<Member, "name">,
    pictured: boolean = this.chance(PICTURE_SHARE),
  ): BatchPost {
    if (pictured) {
      const media = Array.from({ length: this.chance(SECOND_PICTURE_SHARE) ? 2 : 1 }, () => ({
        url: `${this.origin}/demo/media/${this.below(PICTURES)}.svg`,
        type: "image",
        alt: "A generated picture of hills under a low sun",
      }));
      return { author, text: this.#say(CAPTIONS), media };
    }
    const topic = this.chance(OWN_TOPIC_SHARE) ? favourite : this.pick(TOPICS);
    return { author, text: this.#say(PHRASES[topic]), to: this.chance(TO_TOPIC_SHARE) ? [topicId(topic)] : [] };
  }

  announcement(): BatchPost {
    return { author: CELEBRITY, text: this.#say(ANNOUNCEMENTS) };
  }

  reply(): string {
    return this.#say(REPLIES);
  }

  /** A typed event that takes the campaign's count of trees from `before` to `planted`. */
  campaignEvent(before: number, planted: number): BatchPost {
    const passed = planted - (planted % MILESTONE_TREES);
    const data = { planted, goal: Math.ceil(planted / GOAL_TREES) * GOAL_TREES };
    return passed > before
      ? {
          author: CAMPAIGN,
          type: "campaign.milestone",
          text: `We’ve passed ${passed.toLocaleString("en")} trees!`,
          data,
        }
      : { author: CAMPAIGN, type: "campaign.progress", text: this.#say(CAMPAIGN_NEWS), data };
  }

  #say(phrases: readonly string[]): string {
    const turn = (this.#turns.get(phrases) ?? this.below(phrases.length)) + 1;
    this.#turns.set(phrases, turn);
    const phrase = phrases[turn % phrases.length] as string;
    return phrase.replace(/\{(.*?)\}/g, (_, choices: string) => this.pick(choices.split("|")));
  }
}
