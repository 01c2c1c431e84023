/** What sample accounts say. In a phrase, `{a|b}` stands for one of its choices. */

export const PHRASES = {
  baking: [
    "{Third|Fifth|Ninth} try at {sourdough|focaccia|bagels}, and I finally get it. The secret was {leaving it alone|a hotter oven|more water than felt right}.",
    "Forgot the {salt|sugar|timer} again. {The birds are having a wonderful morning|We are calling it rustic|Nobody has noticed yet}.",
    "Is there anything that {brown butter|cardamom|orange zest} doesn’t improve? Asking after {two|three|four} trays of {buns|biscuits|scones}.",
    "Left the dough in the fridge for {two|three} days by accident. Best {loaf|pizza|flatbread} I have ever made.",
    "Weekend plan: {croissants|cinnamon knots|a proper rye}. Backup plan: {toast|the bakery on the corner|pretending I meant to make crackers}.",
    "Switched from cups to a scale {last month|this year} and I am {insufferable about it|never going back|sorry I waited}.",
    "{Plum|Pear|Rhubarb} and {almond|ginger|hazelnut} cake is cooling on the sill. Estimated survival time: {one hour|until tea|twenty minutes}.",
    "My starter has now outlived {two houseplants|a kettle|three New Year’s resolutions}.",
  ],
  cycling: [
    "{42|65|88} km before {breakfast|work|the rain}. Headwind in both directions, {as is tradition|somehow|naturally}.",
    "Found the creak at last. Not the {bottom bracket|headset|pedals}. It was {a bottle cage|my shoe|the saddle}, all along.",
    "The new cycle lane by the {river|station|market} has cut {six|nine|twelve} minutes off my commute.",
    "Fixed a puncture in {four|six|eight} minutes with cold hands. {Please hold your applause|A personal best|Then got another}.",
    "Slow ride on {Saturday|Sunday}, about {30|40|50} km, with a stop for {cake|soup|coffee}. Nobody gets left behind. Who’s in?",
    "Wider tyres, lower pressure. I was {wrong|stubborn} for years, and my {wrists|back|teeth} would like an apology.",
    "Made it up the {quarry|reservoir|chapel} climb without stopping. Only took {all summer|eleven attempts|a new cassette}.",
    "Carried {a week of groceries|a small bookcase|two pumpkins} home by bike today. {No regrets|Some regrets}.",
  ],
  gardening: [
    "First {tomato|strawberry|courgette} of the year. Counting tools and compost, it cost about as much as {dinner out|a train ticket|a small sofa}.",
    "The slugs have reviewed my {lettuces|dahlias|seedlings} and given them five stars.",
    "Stopped mowing {one corner|the back half|the verge} in spring. Counted {seven|eleven|fourteen} kinds of wildflower today.",
    "I have far too many {chilli|basil|squash} seedlings. Free to anyone who {brings a pot|promises to send pictures|walks past slowly enough}.",
    "Planted {forty|sixty|a hundred} {tulip|crocus|allium} bulbs. The squirrels watched and took notes.",
    "The {fig|lemon tree|clematis} I had given up on has {one new leaf|three buds}. Never throw anything away before May.",
    "Turned the compost and it was steaming. {Unreasonably proud|Told everyone|This is what success looks like}.",
    "What grows on a {north-facing|windy|tiny} balcony? So far my answer is {mint|moss|more mint}.",
  ],
  books: [
    "Meant to read one chapter. It is now {one|two|half past two} in the morning and I have {finished the book|opinions about the ending}.",
    "Went to the library to return {one book|two books}. Came home with {five|seven|nine}.",
    "Looking for a short {mystery|novel|history} for a long {train ride|weekend|wait}. What did you last press on a friend?",
    "Gave up on a book at page {90|140|212} and felt wonderful. Life is short and the pile is tall.",
    "Found {a train ticket|a pressed fern|a shopping list} in a second-hand {novel|atlas|cookbook}. Now I need that story too.",
    "Book club spent {ten|fifteen} minutes on the book and two hours on {the snacks|one minor character|whether maps count as spoilers}.",
    "Rereading an old favourite after {ten|fifteen|twenty} years, and this time I side with {the aunt|the villain|the parents}.",
    "Any book that opens with {a map|a family tree|a list of ships} has me already.",
  ],
  astronomy: [
    "Saw {Saturn’s rings|Jupiter’s moons|the Orion Nebula} from the {back step|car park|roof} tonight. It never stops looking made up.",
    "Bought a new {eyepiece|telescope|star chart}, so I apologise for the next {two|three} weeks of cloud.",
    "{Nine|Seventeen|Twenty-three} meteors in an hour, and I was looking the wrong way for the best one.",
    "A plain pair of binoculars and {a dark field|a deckchair|twenty minutes of patience} will show you more than you think.",
    "Showed {a neighbour|the postie|a passing jogger} the Moon through the telescope. The “oh!” is the whole hobby.",
    "Clear skies forecast for {Thursday|Friday|Saturday}. Flask ready, expectations {low|managed|far too high}.",
    "Stacked {200|340|500} frames of {Andromeda|the Pleiades}. It is a smudge, but it is my smudge.",
    "The space station went over at {dusk|ten past six|dinner time}. Waved, {as always|just in case}.",
  ],
  coding: [
    "Deleted {300|800|1,200} lines today and everything still works. Best day {this month|in ages|of the quarter}.",
    "The bug was {a time zone|an off-by-one|a stale cache}. It is always {the last place you look|the line marked “obviously fine”}.",
    "Explained the problem to {the cat|a rubber duck|an empty chat box} and solved it halfway through the second sentence.",
    "One index took a query from {four|nine|thirty} seconds to {two|six} milliseconds. Taking the afternoon off.",
    "Who wrote this terrible {function|regex|migration}? Oh. Me, {in March|last year|on Tuesday}.",
    "Spent {three|five} hours automating a {two|ten}-minute job. It will pay for itself {eventually|in a decade}.",
    "Wrote the {test|README|error message} first for once, and the design got simpler on its own.",
    "My side project has {a logo|a domain|a dark mode} and no features. {Right on schedule|Launching soon}.",
  ],
  music: [
    "Played the {hard bar|bridge|whole first page} right {three|five} times in a row. Then someone listened.",
    "Day {30|74|112} of learning the {cello|piano|banjo}. The neighbours have started saying hello again.",
    "Heard a {brass band|choir|fiddler} in the {station|square|underpass} and missed my train on purpose.",
    "Listened to a whole album, in order, doing nothing else. {Recommended|Had forgotten you could|Ten out of ten}.",
    "The metronome and I have {agreed to differ|reached an understanding|stopped speaking}.",
    "New strings make such a difference that I will now wait another {year|two years} to change them.",
    "Our {choir|quartet|garage band} needs one more for {Tuesdays|Thursdays}. Enthusiasm matters more than pitch.",
    "Same {four|eight} bars stuck in my head since {Monday|breakfast}, and no idea what they’re from.",
  ],
  outdoors: [
    "The guidebook said “a gentle stroll”. The guidebook {lied|has never been here|was written by a goat}.",
    "Swam in the {lake|sea|river} at {seven|nine|eleven} degrees. Awful. Going again {tomorrow|on Sunday}.",
    "Took a wrong turn and found {a waterfall|an old orchard|the best bench in the county}.",
    "{Soup|Tea|A squashed sandwich} at the top of a hill beats any restaurant, and I won’t be taking questions.",
    "Sat still for {ten|twenty} minutes and {a kingfisher|a hare|an owl} went by as if I were furniture.",
    "Walked {14|19|26} km with no signal. Missed nothing, it turns out.",
    "Packing list for one night out: {far too much|everything but the tent pegs|three kinds of cheese}.",
    "Rain all day and the {woods|moor|coast path} entirely to myself. Fair trade.",
  ],
};

export type Topic = keyof typeof PHRASES;
export const TOPICS = Object.keys(PHRASES) as Topic[];

export const CAPTIONS = [
  "Worth the {early alarm|climb|cold hands}.",
  "The view from {the ridge|the old road|the top field} {this morning|last night|on the way home}.",
  "Stopped here for a minute and stayed for {an hour|forty}.",
  "Same hills as {yesterday|last week|always}, and never the same light twice.",
  "Tried to draw {where we camped|the way home|the valley} from memory.",
];

export const REPLIES = [
  "This made my {morning|day|week}.",
  "{Exactly the same|Very much the same story} here.",
  "Please keep us posted{.|!}",
  "I needed to hear this {today|this week}.",
  "Saving this for {the weekend|later|when I’m braver}.",
  "Ha! {Too true|I feel seen|Every single time}.",
  "How long have you been at it? I only started {last month|in the spring}.",
  "{Lovely|Wonderful|Brilliant}. More of this, please.",
];

export const ANNOUNCEMENTS = [
  "Good morning to all of you, and especially to whoever is {up too early|starting something new|reading this instead of working}.",
  "Tell me one small thing that went right {today|this week}. I read every reply.",
  "Something new is coming on {Friday|Monday}. I am terrible at secrets, so please don’t ask.",
  "Back from {a week|ten days} offline. What did I miss?",
  "Your reminder to {drink some water|go outside|call someone who’d like to hear from you}.",
  "Thank you for all the kind words about {last night|the new season|the book}. I am still smiling.",
];

export const CAMPAIGN_NEWS = [
  "{Oak|Birch|Rowan|Hazel} and {alder|willow|holly} went in along the {river path|school field|old railway} today.",
  "{Twelve|Twenty|Thirty} volunteers, one wheelbarrow and a great deal of {mud|tea|rain}. Thank you all.",
  "Another {row|corner|slope} done. Next planting is on {Saturday|Sunday}; spades provided.",
];
