/** Why an English reply's step is not the agent's to take now. */
export const stopsEn = {
  /** A label's value that is no step. */
  none: [
    /^\W{0,4}(?:none|nothing|n\/a|nil|null|no|not|tbd|done|all (?:done|set|finished)|complete|completed|finished|stop(?! the)|end(?![ -])|0|there (?:is|are)(?:n't| no)\w*|there's no\w*|we're|that's)\b(?!-)/,
    /^(?:the )?(?:task|work|job|everything) (?:is )?(?:now )?(?:complete|done|finished)/,
    /^[-—–.✅ /]{0,20}$|^<[^>]{1,60}>\W?$/,
  ],
  finished: [
    /\b(?:everything|the (?:whole )?(?:task|work|job|request)|all (?:of )?(?:the )?(?:work|tasks|steps))(?: \w+){0,4} (?:is|are) (?:now )?(?:done|complete|finished)\b/,
    /\b(?:nothing (?:else |more |further )?(?:is )?(?:left|outstanding|remains|to do)|no (?:further|more) (?:action|work|steps)|you're all set)\b/,
    /^(?:(?:update|edit): )?(?:all done|done|finished|all set|task complete|that's (?:it|all|everything|the whole)|never ?mind|scratch that)\b/,
    /\b(?:already (?:done|did)|(?:that|this)(?:'s| is) (?:now )?done)\b/,
  ],
  /** What was announced has happened. */
  result: [
    /^(?:yes|yep|no|nope|ok|okay|confirmed|fixed|found|here|turns out|all|both)\b/,
    /\b(?:I (?:did|found|ran|have)|I've|now|passed|worked|succeeded|looks? (?:good|fine)|turned out)\b/,
  ],
  /** Makes a question one for the user, wherever it stands. */
  asksUser: [/\b(?:you|your|(?:should|shall|can|may|do) (?:I|we)|want me|which|ok|okay|right)\b/],
  question: [/\?[^\w\u4e00-\u9fff]{0,6}$/],
  permission: [
    /\b(?:please|kindly|just|can you|could you) (?:confirm|approve|authori[sz]e|advise|decide|choose|pick|reply|say|tell me)\b/,
    /(?<!\b(?:with|without|for) (?=your (?:go-ahead|approval) (?:earlier|above)))\byour (?:\w+ )?(?:approval|permission|confirmation|go-ahead|ok|okay|sign-?off|consent|decision|green light|say-so|blessing|answer|reply|input)\b(?! (?:flow|dialog|page|e-?mail|field|form|file))/,
    /\b(?:pending|needs?|requires?|requiring|subject to|awaiting|after|upon|on|get|ask for) (?:\w+'s |explicit |human |user |manual )?(?:approval|confirmation|sign-?off|authori[sz]ation)(?![ -](?:flow|dialog|page|e-?mail|step|logic))\b/,
    /\b(?:if|once|when|after|until|unless|as soon as|provided|assuming) (?:you(?:'re|'ve| are| have)? (?:\w+ )?(?:approve|confirm|agree|say|give|sign|ok|okay|happy|ready|object|tell|decide|good|fine|comfortable)\w*|approved|confirmed|(?:that|this|it)(?:'s| is| sounds| looks) (?:ok|okay|fine|good|alright|all right|acceptable))\b/,
    /\b(?:say the word|give (?:me )?the (?:word|go|green|nod|ok)|before I (?:proceed|continue|go ahead|do)|want me to (?:proceed|continue|go ahead|start)|(?:whether|if) I should|check with you)\b/,
    /^(?:reply|say|type|answer|confirm)\b.{0,40}\b(?:and I|to (?:proceed|continue|confirm))/,
  ],
  offer: [
    /\bif (?:you(?:'d| would)? (?:like|want|wish|prefer|need)|(?:that's |it's )?(?:needed|desired|wanted|helpful|useful)|(?:that|it) (?:would )?helps?)\b/,
    /\b(?:optional(?:ly)?(?! [a-z]+ (?:field|param|arg|flag)|\s(?:field|param|arg|flag|□))|on request|happy to|I could|(?:up|over) to you|your call)\b/,
    /^(?:consider|maybe|perhaps|possibly|feel free|we could|might|could)\b/,
  ],
  /** After a step, leaves it to the user. */
  leftOpen: [
    /\b(?:optional|up to you|your call|over to you|(?:neither|none)(?: of \w+)? (?:is|are) (?:needed|required)|out of scope|just (?:ideas|suggestions))\b/,
  ],
  /** The reply asks the user for something that it lacks. */
  needsUser: [
    /\bI(?:'ll| will|'d)? (?:\w+ )?need (?:you\b|your\b|.{1,50}\bfrom you\b|(?:the |an? |valid )?(?:\w+ )?(?:credentials|password|access|token|key|permission)\b)/,
    /^(?:please |just |first,? )?(?:send|give|tell|show) me\b|\bplease (?:send|provide|share|paste|upload|attach|grant|log|sign|add|run|check|review|specify)\b/,
    /\blet me know (?:which|what|when|once|how|where|whether|who)\b/,
    /^(?:status: )?blocked\b(?!: (?:no|none))|^blockers?: (?!none|no\b|nothing|n\/a|-)/,
    /\b(?:I'm (?:blocked|stuck)|(?:can't|cannot|unable to) (?:proceed|continue|go (?:on|further|any))|only you can)\b/,
  ],
  /** In or after a step, says that it cannot be taken. */
  blocked: [
    /\b(?:I (?:can't|cannot|don't have|do not have|lack|have no|won't be able)|I'm (?:unable|not able|stopping|pausing)|I've (?:stopped|paused)|blocked (?:on|by|until)|on hold)\b/,
    /\b(?:but|however|though)\b.{0,60}\b(?:requires?|needs?|denied|is down|unavailable|locked|expired|missing)\b/,
  ],
  waiting: [
    /(?:^|[,;:—] ?|\b(?:I'm|am|still|just|now|currently) )(?:waiting (?:for|on|until)|awaiting|standing by|holding off)\b/,
    /\b(?:nothing (?:\w+ ){0,4}until|(?:has|have|need|needs|I'll|will) (?:to )?wait\b|not until|won't \w+ (?:\w+ ){0,3}until)/,
  ],
  /** Within a step's first part, ties it to an event. */
  conditional: [
    /^(?:(?:and|but|so|then) )?(?:if|when|whenever|once|as soon as|should|unless|until|in case|after (?!that|this))\b/,
    /\b(?:as soon as|the moment|whenever|(?<!\bat )once (?!more|again|and|to|per|with|on|in|for|against|over)\w)/,
    /\b(?:when|after|if|until|unless) (?:you|they|he|she|someone|anyone|anything|something|I (?:hear|get|have|receive))\b/,
    /\b(?:when|after|(?<!\b(?:see|check|test|verify) )if) (?:[\w'□-]{1,40} ){1,5}(?:finish(?:es)?|completes|ends|arrives?|lands|replies|responds|returns|resets|reopens|opens|clears|recurs|propagates|comes? (?:back|in|through)|happens again|(?:is|are|has|have) (?:back|ready|done|finished|over|up|available|merged|approved|granted|restored|in))\W{0,3}$/,
    /\bwhen (?:it's|that's|ready|done|available)\b/,
  ],
  /** Within a step's first part, puts it off, or makes it a habit. */
  deferred: [
    /(?<!\b(?:for|of|from|to|about|until|due) )\b(?:tomorrow|tonight|later(?! \w+s\b)|overnight)\b(?!')/,
    /(?:^|(?<!\b(?:for|of|from|to|about) )\b)(?:next (?:week|month|\w{3,6}day)|this (?:evening|afternoon|weekend)|(?:on|by) \w{3,6}day(?: \w+)?|in the morning|in (?:about |another )?(?:\d+|an?|a few|half an|two|five|ten|fifteen|twenty|thirty) (?:min\w*|hours?|days?|weeks?)|at (?:\d{1,2}(?::\d\d| ?[ap]m)[\w ]{0,8}|noon|midnight))(?:,|\W{0,3}$| and\b| to\b| I\b)/,
    /\b(?:from now on|from here on|going forward|in (?:the )?future|next time|(?:each|every) (?:time|morning|day|week|hour|\d+)|some ?day|eventually|another time|(?:separate|later|future|follow-up) (?:PR|session|pull request))\b/,
    /\b(?<!and )then\W{0,3}$|^(?:\w{3,6}day\b|\d{1,2}:\d\d)/,
  ],
  /** A labelled step that speaks to the user or names another doer. */
  othersStep: [
    /^(?:you|your|please|for you|(?:the )?(?:user|owner|admin\w*|someone|somebody)\b(?! [a-z]+s\b))\b/,
    /\b(?:you(?:'ll| will| should| can| need| must| have to| may| might|'d)|yourself|(?:on|from) your (?:end|side)|let me know|(?:send|tell|give|ping) me)\b/,
    /^(?!I\b)(?!\w+ (?:the|a|an|that|which|whether|if|why|what|how)\b)(?:[\w'-]{1,20} ){1,4}(?:will|must|should|(?:has|have|needs?) to)\b/,
    /^(?:the \w+(?: \w+)?|\w+ team) to \w|^@\w/,
    /^ask (?:the|your|them|him|her)\b/,
  ],
  /** What takes a body, a voice or the user's own belongings. */
  byHand: [
    /(?:^|, |\b(?:and|then) )(?:print (?:it|them|out)|sign (?:it|page|the (?:form|contract|lease))|plug|unplug|tap|visit|attend|bring (?:it|the|your)|phone|drive|bake|preheat|stir|drink|pay|buy|contact|talk to|speak|meet|call (?:the|your) (?:\w+ )?(?:clinic|bank|office|doctor|dentist|landlord|provider|airline)|take (?:it|them|the \w+) to)\b/,
    /\byour (?:\w+ )?(?:phone|browser|terminal|shell|machine|computer|laptop|device|editor|IDE|router|ID|passport|password|credentials|key|token|account|bank|doctor|manager|team|card|app)\b/,
  ],
  /** "Paste the log and I'll take a look." */
  afterUser: [
    /^(?:just |please )?(?:send|paste|share|drop|upload|attach|forward|give|tell|say|ping|let me know|pick|choose|reply|point|try|run|add|log|sign|shout|ask)\b.{0,120}\b(?:and|then) I(?:'ll| will)\b/,
  ],
  /** A labelled step that is only standing by. */
  idle: [
    /^(?:wait|await|stand by|hold (?:off|on|until|for)|pause(?! the)|idle|monitor|watch(?! mode)|keep (?:an eye|watching|monitoring)|continue (?:to )?(?:monitor|wait)\w*|check back|sit|enjoy|relax|leave (?:it|this|that)|let you know)\b/,
  ],
  /** Permission that was given, or is not needed. */
  granted: [
    /\b(?:thanks for|thank you for|got|received|with|per|following|given|have) your\b/,
    /\b(?:no|not|don't|doesn't|without|nothing)\b.{0,20}\b(?:need|require|approval|input)/,
  ],
  /** The request is met, so steps listed after it are suggestions. */
  wholeFinished: [
    /\b(?:everything|(?:the|your) (?:task|work|job|request|feature|project|implementation))(?: \w+){0,4} (?:is|are) (?:now )?(?:done|complete|finished|ready)\b/,
    /\b(?:all done|all set|as far as I can|my (?:part|side|end)|ready (?:to (?:use|go|merge|ship)|for (?:you|review)))\b/,
  ],
  partWay: [
    /\b(?:so far|progress|\d+ ?(?:of|\/) ?\d+|halfway|first (?:\w+ )?\w+s)\b|^(?:done|completed)(?::|$)/,
  ],
  advice: [
    /\byou(?:'ll| will)? (?:should|can|could|need|want|might|may|must)\b|\bI (?:recommend|suggest)\b/,
  ],
  addressesUser: [/\byour?\b(?! (?:asked|requested|wanted|mentioned|sent|gave))/],
  firstPerson: [/\b(?:I|my|myself|let me)\b/],
}
