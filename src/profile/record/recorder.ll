
; The recorder of fnspec. Every shared access is atomic. Threads may lose each other's counts, but no more.
; A context is the number of a guest instruction, with a weight in its low six bits. Weight 0 records nothing.

@fnspec.profile.image = internal global [$WORDS x i64] zeroinitializer, align 8
; The image, or the file that has taken its place.
@fnspec.profile.words = internal global ptr<i64> bitcast (ptr<[$WORDS x i64]> @fnspec.profile.image to ptr<i64>), align 8
@fnspec.profile.header = internal constant [$HEADER_WORDS x i64] [$HEADER]
; For each address that is fetched: tag, word, context, sightings, discoverer's address and context, renamings,
; and the sightings that it must wait for. It is no part of the file.
@fnspec.profile.seen = internal global [$SEEN x [8 x i64]] zeroinitializer, align 8
; What a call passes to the next step of an interpreter: callee, context and address.
@fnspec.profile.handover = internal global [3 x i64] zeroinitializer, align 8
@fnspec.profile.path = internal global [$PATH_BYTES x i8] $PATH
@fnspec.profile.warning = internal constant [$WARNING_BYTES x i8] $WARNING

define internal i64 @fnspec.profile.get(ptr<i64> %words, i64 %index) alwaysinline nounwind {
  %at = getelementptr i64, ptr<i64> %words, i64 %index
  %value = load atomic i64, ptr<i64> %at monotonic, align 8
  ret i64 %value
}

define internal void @fnspec.profile.set(ptr<i64> %words, i64 %index, i64 %value) alwaysinline nounwind {
  %at = getelementptr i64, ptr<i64> %words, i64 %index
  store atomic i64 %value, ptr<i64> %at monotonic, align 8
  ret void
}

define internal i64 @fnspec.profile.bump(ptr<i64> %words, i64 %index, i64 %amount) alwaysinline nounwind {
  %old = call i64 @fnspec.profile.get(ptr<i64> %words, i64 %index)
  %new = add i64 %old, %amount
  call void @fnspec.profile.set(ptr<i64> %words, i64 %index, i64 %new)
  ret i64 %new
}

define internal i64 @fnspec.profile.count(i64 %index) alwaysinline nounwind {
  %words = load atomic ptr<i64>, ptr<ptr<i64>> @fnspec.profile.words unordered, align 8
  %new = call i64 @fnspec.profile.bump(ptr<i64> %words, i64 %index, i64 1)
  ret i64 %new
}

define internal i64 @fnspec.profile.mix(i64 %hash, i64 %word) alwaysinline nounwind {
  %both = xor i64 %hash, %word
  %spread = mul i64 %both, -7046029254386353131
  %high = lshr i64 %spread, 32
  %mixed = xor i64 %spread, %high
  ret i64 %mixed
}

; The first events all count. After those, one in sixteen counts for sixteen.
define internal i64 @fnspec.profile.weight(i64 %events) alwaysinline nounwind {
  %is.early = icmp ult i64 %events, $UNSAMPLED
  %once = call i64 @fnspec.profile.mix(i64 0, i64 %events)
  %spread = mul i64 %once, -7046029254386353131
  %is.drawn = icmp ult i64 %spread, 1152921504606846976
  %sampled = select i1 %is.drawn, i64 16, i64 0
  %weight = select i1 %is.early, i64 1, i64 %sampled
  ret i64 %weight
}

; Adds to the count of an event, and gives its slot: key, probe, context, value, next context, count.
; Null if there is none, and either none is wanted or there is no room.
define internal ptr<i64> @fnspec.profile.add(i64 %probe, i64 %context, i64 %value, i64 %next, i64 %weight, i1 %may.insert) noinline nounwind {
start:
  %words = load atomic ptr<i64>, ptr<ptr<i64>> @fnspec.profile.words unordered, align 8
  %h0 = call i64 @fnspec.profile.mix(i64 0, i64 %probe)
  %h1 = call i64 @fnspec.profile.mix(i64 %h0, i64 %context)
  %h2 = call i64 @fnspec.profile.mix(i64 %h1, i64 %value)
  %h3 = call i64 @fnspec.profile.mix(i64 %h2, i64 %next)
  %key = or i64 %h3, -9223372036854775808
  br label %search
search:
  %tries = phi i64 [ 0, %start ], [ %more, %taken ]
  %home = add i64 %key, %tries
  %index = urem i64 %home, $SLOTS
  %offset = mul i64 %index, 6
  %table = getelementptr i64, ptr<i64> %words, i64 $TABLE
  %slot = getelementptr i64, ptr<i64> %table, i64 %offset
  %held = call i64 @fnspec.profile.get(ptr<i64> %slot, i64 0)
  %is.found = icmp eq i64 %held, %key
  br i1 %is.found, label %found, label %other
other:
  %is.free = icmp eq i64 %held, 0
  br i1 %is.free, label %free, label %taken
free:
  br i1 %may.insert, label %claim, label %absent
claim:
  %exchange = cmpxchg ptr<i64> %slot, i64 0, i64 %key monotonic monotonic
  %is.ours = extractvalue { i64, i1 } %exchange, 1
  br i1 %is.ours, label %fill, label %taken
fill:
  call void @fnspec.profile.set(ptr<i64> %slot, i64 1, i64 %probe)
  call void @fnspec.profile.set(ptr<i64> %slot, i64 2, i64 %context)
  call void @fnspec.profile.set(ptr<i64> %slot, i64 3, i64 %value)
  call void @fnspec.profile.set(ptr<i64> %slot, i64 4, i64 %next)
  br label %found
found:
  %total = call i64 @fnspec.profile.bump(ptr<i64> %slot, i64 5, i64 %weight)
  ret ptr<i64> %slot
taken:
  %more = add i64 %tries, 1
  %is.full = icmp eq i64 %more, 16
  br i1 %is.full, label %full, label %search
full:
  %dropped = call i64 @fnspec.profile.count(i64 6)
  br label %absent
absent:
  ret ptr<i64> null
}

; Whether a probe's value may go into the file. The pointer of a value or a callee must be into a symbol, since no
; other is of any use, and a field of that type may hold a key.
define internal i1 @fnspec.profile.may.show(i64 %probe, i64 %value) noinline nounwind {
start:
  %image = bitcast ptr<[$WORDS x i64]> @fnspec.profile.image to ptr<i64>
  %role = and i64 %probe, 15
  switch i64 %role, label %yes [ i64 9, label %first  i64 10, label %first ]
first:
  br label %test
test:
  %symbol = phi i64 [ 0, %first ], [ %next.symbol, %compare ]
  %is.done = icmp eq i64 %symbol, $SYMBOL_COUNT
  br i1 %is.done, label %no, label %compare
compare:
  %entry = mul i64 %symbol, 3
  %place = add i64 %entry, $FIRST_ADDRESS
  %before = sub i64 %place, 1
  %address = call i64 @fnspec.profile.get(ptr<i64> %image, i64 %place)
  %size = call i64 @fnspec.profile.get(ptr<i64> %image, i64 %before)
  %offset = sub i64 %value, %address
  %is.inside = icmp ult i64 %offset, %size
  %next.symbol = add i64 %symbol, 1
  br i1 %is.inside, label %yes, label %test
yes:
  ret i1 true
no:
  ret i1 false
}

; Keeps the first values of a probe, and then one at each power of two, so that a common one gets in late too.
; The others share a slot whose next context is 1, and whose value counts the tries.
define internal void @fnspec.profile.keep(i64 %probe, i64 %context, i64 %value, i64 %weight) noinline nounwind {
start:
  %own = call ptr<i64> @fnspec.profile.add(i64 %probe, i64 %context, i64 %value, i64 0, i64 %weight, i1 false)
  %is.new = icmp eq ptr<i64> %own, null
  br i1 %is.new, label %new, label %done
new:
  %others = call ptr<i64> @fnspec.profile.add(i64 %probe, i64 %context, i64 0, i64 1, i64 0, i1 true)
  %is.full = icmp eq ptr<i64> %others, null
  br i1 %is.full, label %done, label %judge
judge:
  %tries = call i64 @fnspec.profile.bump(ptr<i64> %others, i64 3, i64 1)
  %is.early = icmp ule i64 %tries, $KEPT_VALUES
  %before = sub i64 %tries, 1
  %shared = and i64 %tries, %before
  %is.power = icmp eq i64 %shared, 0
  %is.due = or i1 %is.early, %is.power
  %is.allowed = icmp ne i64 %value, -1
  %is.kept = and i1 %is.due, %is.allowed
  br i1 %is.kept, label %screen, label %pooled
screen:
  %may.show = call i1 @fnspec.profile.may.show(i64 %probe, i64 %value)
  br i1 %may.show, label %kept, label %pooled
kept:
  %slot = call ptr<i64> @fnspec.profile.add(i64 %probe, i64 %context, i64 %value, i64 0, i64 %weight, i1 true)
  br label %done
pooled:
  %total = call i64 @fnspec.profile.bump(ptr<i64> %others, i64 5, i64 %weight)
  br label %done
done:
  ret void
}

define internal void @fnspec.profile.operand(i64 %probe, i64 %context, i64 %value) alwaysinline nounwind {
start:
  %weight = and i64 %context, 63
  %is.idle = icmp eq i64 %weight, 0
  br i1 %is.idle, label %done, label %record
record:
  %number = and i64 %context, -64
  call void @fnspec.profile.keep(i64 %probe, i64 %number, i64 %value, i64 %weight)
  br label %done
done:
  ret void
}

; A value above `%largest` is not kept.
define internal void @fnspec.profile.value(i64 %probe, i64 %counter, i64 %value, i64 %largest) alwaysinline nounwind {
  %events = call i64 @fnspec.profile.count(i64 %counter)
  %weight = call i64 @fnspec.profile.weight(i64 %events)
  %is.large = icmp ugt i64 %value, %largest
  %shown = select i1 %is.large, i64 -1, i64 %value
  call void @fnspec.profile.operand(i64 %probe, i64 %weight, i64 %shown)
  ret void
}

define internal void @fnspec.profile.edge(i64 %probe, i64 %context, i64 %edge, i64 %next) alwaysinline nounwind {
start:
  %weight = and i64 %context, 63
  %is.idle = icmp eq i64 %weight, 0
  br i1 %is.idle, label %done, label %record
record:
  %number = and i64 %context, -64
  %slot = call ptr<i64> @fnspec.profile.add(i64 %probe, i64 %number, i64 %edge, i64 %next, i64 %weight, i1 true)
  br label %done
done:
  ret void
}

; Gives the context of the guest instruction at an address.
;
; An instruction is named after its word and after the instruction that first led to it. So the name holds no
; address, and stays if code is moved or made again. It changes when either of those two does, as when the memory
; gets another program. Nothing is recorded of an instruction until it has run a few times.
define internal i64 @fnspec.profile.fetch(i64 %probe, i64 %function, i64 %quota, i64 %last, i64 %from, i64 %address, i64 %word) noinline nounwind {
start:
  %last.number = and i64 %last, -64
  ; The number of pairs is a prime, so evenly spaced instructions do not evict each other, wherever they are loaded.
  %tag = add i64 %address, %function
  %pairs = udiv i64 $SEEN, 2
  %pair = urem i64 %tag, %pairs
  %index = mul i64 %pair, 2
  %second.index = xor i64 %index, 1
  %first = getelementptr [$SEEN x [8 x i64]], ptr<[$SEEN x [8 x i64]]> @fnspec.profile.seen, i64 0, i64 %index, i64 0
  %second = getelementptr [$SEEN x [8 x i64]], ptr<[$SEEN x [8 x i64]]> @fnspec.profile.seen, i64 0, i64 %second.index, i64 0
  %first.tag = call i64 @fnspec.profile.get(ptr<i64> %first, i64 0)
  %is.first = icmp eq i64 %first.tag, %tag
  br i1 %is.first, label %known, label %try.second
try.second:
  %second.tag = call i64 @fnspec.profile.get(ptr<i64> %second, i64 0)
  %is.second = icmp eq i64 %second.tag, %tag
  br i1 %is.second, label %known, label %unknown
unknown:
  %first.sightings = call i64 @fnspec.profile.get(ptr<i64> %first, i64 3)
  %second.sightings = call i64 @fnspec.profile.get(ptr<i64> %second, i64 3)
  %is.first.rarer = icmp ule i64 %first.sightings, %second.sightings
  %rarer = select i1 %is.first.rarer, ptr<i64> %first, ptr<i64> %second
  %fewest = select i1 %is.first.rarer, i64 %first.sightings, i64 %second.sightings
  %is.in.use = icmp ugt i64 %fewest, $WARM
  br i1 %is.in.use, label %age, label %evict
age:
  %aged = call i64 @fnspec.profile.bump(ptr<i64> %rarer, i64 3, i64 -1)
  ret i64 0
evict:
  call void @fnspec.profile.set(ptr<i64> %rarer, i64 0, i64 %tag)
  call void @fnspec.profile.set(ptr<i64> %rarer, i64 4, i64 %from)
  call void @fnspec.profile.set(ptr<i64> %rarer, i64 5, i64 %last.number)
  call void @fnspec.profile.set(ptr<i64> %rarer, i64 6, i64 0)
  br label %name
known:
  %entry = phi ptr<i64> [ %first, %start ], [ %second, %try.second ]
  %discoverer = call i64 @fnspec.profile.get(ptr<i64> %entry, i64 4)
  %is.discoverer = icmp eq i64 %discoverer, %from
  br i1 %is.discoverer, label %compare.discoverer, label %compare.word
compare.discoverer:
  %its.number = call i64 @fnspec.profile.get(ptr<i64> %entry, i64 5)
  %is.renamed = icmp ne i64 %its.number, %last.number
  br i1 %is.renamed, label %follow, label %compare.word
follow:
  ; After an eviction the discoverers may form a cycle, which must not go on renaming itself.
  call void @fnspec.profile.set(ptr<i64> %entry, i64 5, i64 %last.number)
  %renamings = call i64 @fnspec.profile.bump(ptr<i64> %entry, i64 6, i64 1)
  %is.restless = icmp ugt i64 %renamings, 16
  br i1 %is.restless, label %compare.word, label %name
compare.word:
  %old.word = call i64 @fnspec.profile.get(ptr<i64> %entry, i64 1)
  %is.same = icmp eq i64 %old.word, %word
  br i1 %is.same, label %sighted, label %name
name:
  %named = phi ptr<i64> [ %rarer, %evict ], [ %entry, %follow ], [ %entry, %compare.word ]
  %new.distance = call i64 @fnspec.profile.distance(i64 %from, i64 %address)
  %n0 = call i64 @fnspec.profile.mix(i64 %last.number, i64 %function)
  ; A word that is an address counts from one in the same program, so that each run finds the same name.
  %address.bit = and i64 %probe, 8
  %is.number = icmp eq i64 %address.bit, 0
  %relative = sub i64 %word, ptrtoint (ptr<[$WORDS x i64]> @fnspec.profile.image to i64)
  %stable = select i1 %is.number, i64 %word, i64 %relative
  %n1 = call i64 @fnspec.profile.mix(i64 %n0, i64 %stable)
  %n2 = call i64 @fnspec.profile.mix(i64 %n1, i64 %new.distance)
  %new.number = shl i64 %n2, 6
  call void @fnspec.profile.set(ptr<i64> %named, i64 1, i64 %word)
  call void @fnspec.profile.set(ptr<i64> %named, i64 2, i64 %new.number)
  call void @fnspec.profile.set(ptr<i64> %named, i64 3, i64 0)
  call void @fnspec.profile.set(ptr<i64> %named, i64 7, i64 0)
  br label %sighted
sighted:
  %seen = phi ptr<i64> [ %entry, %compare.word ], [ %named, %name ]
  %number = call i64 @fnspec.profile.get(ptr<i64> %seen, i64 2)
  %sightings = call i64 @fnspec.profile.bump(ptr<i64> %seen, i64 3, i64 1)
  %is.past = icmp ugt i64 %sightings, $WARM
  br i1 %is.past, label %warm, label %cold
cold:
  %is.warming = icmp eq i64 %sightings, $WARM
  br i1 %is.warming, label %admit, label %unrecorded
admit:
  call void @fnspec.profile.set(ptr<i64> %seen, i64 6, i64 0)
  %admitted = call i64 @fnspec.profile.count(i64 %quota)
  %is.over = icmp ugt i64 %admitted, $GUEST_INSTRUCTIONS
  br i1 %is.over, label %refuse, label %unrecorded
refuse:
  ; It must now show that it is hot.
  %dropped = call i64 @fnspec.profile.count(i64 6)
  call void @fnspec.profile.set(ptr<i64> %seen, i64 7, i64 $WARM_PAST_QUOTA)
  br label %unrecorded
warm:
  %threshold = call i64 @fnspec.profile.get(ptr<i64> %seen, i64 7)
  %is.waiting = icmp ult i64 %sightings, %threshold
  br i1 %is.waiting, label %unrecorded, label %recorded
unrecorded:
  ret i64 %number
recorded:
  %distance = call i64 @fnspec.profile.distance(i64 %from, i64 %address)
  %high = shl i64 %distance, 50
  %with.distance = or i64 %probe, %high
  call void @fnspec.profile.edge(i64 %with.distance, i64 %last, i64 %word, i64 %number)
  %weight = call i64 @fnspec.profile.weight(i64 %sightings)
  %context = or i64 %number, %weight
  ret i64 %context
}

; 0 unless the two are near.
define internal i64 @fnspec.profile.distance(i64 %from, i64 %to) alwaysinline nounwind {
  %distance = sub i64 %to, %from
  %shifted = add i64 %distance, 4096
  %is.near = icmp ult i64 %shifted, 8192
  %near = select i1 %is.near, i64 %distance, i64 0
  ret i64 %near
}

define internal void @fnspec.profile.step(i64 %probe, i64 %context, i64 %address, i64 %callee) alwaysinline nounwind {
  %number = and i64 %context, -64
  %weight = and i64 %context, 63
  %mixed = call i64 @fnspec.profile.mix(i64 %number, i64 %probe)
  %next = shl i64 %mixed, 6
  call void @fnspec.profile.edge(i64 %probe, i64 %context, i64 0, i64 %next)
  %passed = or i64 %next, %weight
  %far = shl i64 %probe, 36
  %origin = xor i64 %address, %far
  %handover = bitcast ptr<[3 x i64]> @fnspec.profile.handover to ptr<i64>
  call void @fnspec.profile.set(ptr<i64> %handover, i64 0, i64 %callee)
  call void @fnspec.profile.set(ptr<i64> %handover, i64 1, i64 %passed)
  call void @fnspec.profile.set(ptr<i64> %handover, i64 2, i64 %origin)
  ret void
}

; The context that an interpreter starts in. `%self` is 1 for one that is no step of another.
define internal i64 @fnspec.profile.enter(i64 %self, i64 %calls) alwaysinline nounwind {
start:
  %handover = bitcast ptr<[3 x i64]> @fnspec.profile.handover to ptr<i64>
  %callee = call i64 @fnspec.profile.get(ptr<i64> %handover, i64 0)
  %is.step = icmp eq i64 %callee, %self
  br i1 %is.step, label %step, label %outside
step:
  call void @fnspec.profile.set(ptr<i64> %handover, i64 0, i64 0)
  %passed = call i64 @fnspec.profile.get(ptr<i64> %handover, i64 1)
  ret i64 %passed
outside:
  %weight = call i64 @fnspec.profile.weight(i64 %calls)
  %context = or i64 %weight, $OUTSIDE
  ret i64 %context
}

; The address that goes with that context.
define internal i64 @fnspec.profile.origin(i64 %context) alwaysinline nounwind {
  %handover = bitcast ptr<[3 x i64]> @fnspec.profile.handover to ptr<i64>
  %passed = call i64 @fnspec.profile.get(ptr<i64> %handover, i64 2)
  %number = and i64 %context, -64
  %is.outside = icmp eq i64 %number, $OUTSIDE
  %origin = select i1 %is.outside, i64 0, i64 %passed
  ret i64 %origin
}

; Puts the header into the image, with the address of each symbol.
define internal void @fnspec.profile.describe() nounwind {
start:
  %image = bitcast ptr<[$WORDS x i64]> @fnspec.profile.image to ptr<i64>
  br label %copy
copy:
  %index = phi i64 [ 0, %start ], [ %next.index, %copy ]
  %source = getelementptr [$HEADER_WORDS x i64], ptr<[$HEADER_WORDS x i64]> @fnspec.profile.header, i64 0, i64 %index
  %word = load i64, ptr<i64> %source
  %sum = call i64 @fnspec.profile.bump(ptr<i64> %image, i64 %index, i64 %word)
  %next.index = add i64 %index, 1
  %is.copied = icmp eq i64 %next.index, $HEADER_WORDS
  br i1 %is.copied, label %test, label %copy
test:
  %symbol = phi i64 [ 0, %copy ], [ %next.symbol, %locate ]
  %is.done = icmp eq i64 %symbol, $SYMBOL_COUNT
  br i1 %is.done, label %done, label %locate
locate:
  %listed = getelementptr [$SYMBOL_COUNT x ptr<i8>], ptr<[$SYMBOL_COUNT x ptr<i8>]> @fnspec.profile.symbols, i64 0, i64 %symbol
  %pointer = load ptr<i8>, ptr<ptr<i8>> %listed
  %address = ptrtoint ptr<i8> %pointer to i64
  %entry = mul i64 %symbol, 3
  %place = add i64 %entry, $FIRST_ADDRESS
  call void @fnspec.profile.set(ptr<i64> %image, i64 %place, i64 %address)
  %next.symbol = add i64 %symbol, 1
  br label %test
done:
  ret void
}

; Moves the image into a file that is mapped, so that the profile is complete however the process ends.
; All of it is written first, since a full disk would otherwise stop the program with a signal later.
define internal void @fnspec.profile.publish() nounwind {
start:
  %limit = alloca [2 x i64], align 8
  %errno = call ptr<i32> $errno()
  %old.errno = load i32, ptr<i32> %errno
  %path = bitcast ptr<[$PATH_BYTES x i8]> @fnspec.profile.path to ptr<i8>
  ; Writing past RLIMIT_FSIZE raises a signal too. The cause is then EFBIG.
  %soft = bitcast ptr<[2 x i64]> %limit to ptr<i64>
  store i64 -1, ptr<i64> %soft
  %asked = call i32 $getrlimit(i32 1, ptr<i64> %soft)
  %allowed = load i64, ptr<i64> %soft
  store i32 27, ptr<i32> %errno
  %is.too.large = icmp ult i64 %allowed, $BYTES
  br i1 %is.too.large, label %warn, label %scan
scan:
  %position = phi i64 [ 1, %start ], [ %next.position, %go.on ]
  %at = getelementptr i8, ptr<i8> %path, i64 %position
  %byte = load i8, ptr<i8> %at
  switch i8 %byte, label %go.on [ i8 47, label %folder  i8 0, label %create ]
folder:
  store i8 0, ptr<i8> %at
  %made = call i32 $mkdir(ptr<i8> %path, i32 511)
  store i8 47, ptr<i8> %at
  br label %go.on
go.on:
  %next.position = add i64 %position, 1
  br label %scan
create:
  %file = call i32 $mkstemp(ptr<i8> %path)
  %is.refused = icmp slt i32 %file, 0
  br i1 %is.refused, label %warn, label %write
write:
  ; A write that stops short sets no error. The cause is then ENOSPC.
  store i32 28, ptr<i32> %errno
  %image = bitcast ptr<[$WORDS x i64]> @fnspec.profile.image to ptr<i8>
  %written = call i64 $pwrite(i32 %file, ptr<i8> %image, i64 $BYTES, i64 0)
  %is.whole = icmp eq i64 %written, $BYTES
  br i1 %is.whole, label %map, label %remove
map:
  ; PROT_READ | PROT_WRITE, and MAP_SHARED.
  %mapped = call ptr<i8> $mmap(ptr<i8> null, i64 $BYTES, i32 3, i32 1, i32 %file, i64 0)
  %mapped.bits = ptrtoint ptr<i8> %mapped to i64
  %has.failed = icmp eq i64 %mapped.bits, -1
  br i1 %has.failed, label %remove, label %switch
switch:
  %words = bitcast ptr<i8> %mapped to ptr<i64>
  store atomic ptr<i64> %words, ptr<ptr<i64>> @fnspec.profile.words release, align 8
  %closed = call i32 $close(i32 %file)
  br label %done
remove:
  %cause = load i32, ptr<i32> %errno
  %abandoned = call i32 $close(i32 %file)
  %removed = call i32 $unlink(ptr<i8> %path)
  store i32 %cause, ptr<i32> %errno
  br label %warn
warn:
  %warning = bitcast ptr<[$WARNING_BYTES x i8]> @fnspec.profile.warning to ptr<i8>
  call void $perror(ptr<i8> %warning)
  br label %done
done:
  store i32 %old.errno, ptr<i32> %errno
  ret void
}
