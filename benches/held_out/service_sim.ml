(* Twin of service_sim.lam: a discrete-event simulation of a web shop's services, and a report on it. *)

module Strings = Hashtbl.Make (String)

(* Times are in microseconds. Events at the same time run in the order in which they were scheduled. *)
type event = { time : int; serial : int; action : unit -> unit }
type service = { name : string; mutable idle : int; queue_limit : int; waiting : (unit -> unit) Queue.t }
type topic = User | Product
type cache_rule = { prefix : string; by : topic; lifetime : int }
type retry_rule = { attempts : int; timeout : int }
type cache_entry = { bytes : int; expires : int }

(* What a request makes the system do. *)
type step =
  | Work of int * int
  | Flaky of int * step
  | Call of service * step
  | Sequence of step list
  | Parallel of step list
  | Cached of cache_rule * step
  | Retry of retry_rule * step

type fault = Overloaded of string | Timeout | Crashed
type span = { service : string; queued : int; started : int; ended : int }
type endpoint = { route : string; weight : int; plan : step }

type request = {
  path : string;
  user : int;
  product : int;
  arrived : int;
  mutable latency : int;
  mutable reply : (int, fault) result;
  mutable spans : span list;
}

type world = {
  mutable now : int;
  mutable scheduled : int;
  mutable hits : int;
  events : event Dynarray.t;
  cache : cache_entry Strings.t;
  log : request Dynarray.t;
}

let seed = ref 1
let random bound = seed := !seed * 48271 mod 2147483647; !seed mod bound

(* The engine. OCaml 5.3 has no priority queue, so the events are a binary heap in a Dynarray. *)

let earlier a b = a.time < b.time || (a.time = b.time && a.serial < b.serial)

let push heap e =
  let rec up i =
    let parent = (i - 1) / 2 in
    if i > 0 && earlier e (Dynarray.get heap parent) then (Dynarray.set heap i (Dynarray.get heap parent); up parent)
    else Dynarray.set heap i e in
  Dynarray.add_last heap e;
  up (Dynarray.length heap - 1)

let pop heap =
  let top = Dynarray.get heap 0 in
  let e = Dynarray.pop_last heap in
  let size = Dynarray.length heap in
  let rec down i =
    let left = 2 * i + 1 and right = 2 * i + 2 in
    let child = if right < size && earlier (Dynarray.get heap right) (Dynarray.get heap left) then right else left in
    if child < size && earlier (Dynarray.get heap child) e then begin
      Dynarray.set heap i (Dynarray.get heap child);
      down child
    end else Dynarray.set heap i e in
  if size > 0 then down 0;
  top

let after w delay action =
  w.scheduled <- w.scheduled + 1;
  push w.events { time = w.now + delay; serial = w.scheduled; action }

let run w =
  while not (Dynarray.is_empty w.events) do
    let next = pop w.events in
    w.now <- next.time;
    next.action ()
  done

let release w s = match Queue.take_opt s.waiting with Some start -> after w 0 start | None -> s.idle <- s.idle + 1

let rec perform w r plan finish =
  match plan with
  | Work (time, bytes) ->
    let slowdown = if random 50 = 0 then 10 else 1 in
    after w ((time / 2 + random time) * slowdown) (fun () -> finish (Ok bytes))
  | Flaky (percent, body) -> if random 100 < percent then finish (Error Crashed) else perform w r body finish
  | Call (target, body) -> call w r target body finish
  | Sequence steps -> in_sequence w r steps 0 finish
  | Parallel steps -> in_parallel w r steps finish
  | Cached (rule, body) -> through_cache w r rule body finish
  | Retry (rule, body) -> with_retries w r rule 1 body finish

(* Holds one of the service's workers for as long as the body takes. *)
and call w r s body finish =
  let queued = w.now in
  let start () =
    let started = w.now in
    perform w r body (fun reply ->
      r.spans <- { service = s.name; queued; started; ended = w.now } :: r.spans;
      release w s;
      after w (100 + random 100) (fun () -> finish reply)) in
  if s.idle > 0 then (s.idle <- s.idle - 1; start ())
  else if Queue.length s.waiting < s.queue_limit then Queue.add start s.waiting
  else finish (Error (Overloaded s.name))

and in_sequence w r steps bytes finish =
  match steps with
  | [] -> finish (Ok bytes)
  | first :: rest ->
    perform w r first (function Ok more -> in_sequence w r rest (bytes + more) finish | reply -> finish reply)

(* Waits for every branch, and reports the first fault if there is one. *)
and in_parallel w r steps finish =
  let pending = ref (List.length steps) and total = ref (Ok 0) in
  let gather reply =
    (match !total, reply with
     | Ok bytes, Ok more -> total := Ok (bytes + more)
     | Ok _, Error _ -> total := reply
     | Error _, _ -> ());
    decr pending;
    if !pending = 0 then finish !total in
  List.iter (fun branch -> perform w r branch gather) steps

and through_cache w r rule body finish =
  let key = rule.prefix ^ ":" ^ string_of_int (if rule.by = User then r.user else r.product) in
  match Strings.find_opt w.cache key with
  | Some { bytes; expires } when expires > w.now ->
    w.hits <- w.hits + 1;
    after w 50 (fun () -> finish (Ok bytes))
  | _ ->
    perform w r body (fun reply ->
      Result.iter (fun bytes -> Strings.replace w.cache key { bytes; expires = w.now + rule.lifetime }) reply;
      finish reply)

(* An attempt that times out goes on using the services, but its reply is ignored. *)
and with_retries w r rule attempt body finish =
  let settled = ref false in
  let settle reply =
    if not !settled then begin
      settled := true;
      if Result.is_ok reply || attempt = rule.attempts then finish reply
      else after w ((1000 lsl attempt) + random 1000) (fun () -> with_retries w r rule (attempt + 1) body finish)
    end in
  after w rule.timeout (fun () -> settle (Error Timeout));
  perform w r body settle

(* The shop *)

(* The weights add up to 100. *)
let shop () =
  let pool name workers = { name; idle = workers; queue_limit = workers * 4; waiting = Queue.create () } in
  let gateway = pool "gateway" 400 and accounts = pool "accounts" 40 and catalogue = pool "catalogue" 60 in
  let database = pool "database" 28 and search = pool "search" 20 and payments = pool "payments" 40 in

  let query = Retry ({ attempts = 3; timeout = 30000 }, Call (database, Flaky (2, Work (2000, 700)))) in
  let session = Cached ({ prefix = "session"; by = User; lifetime = 5000000 }, Call (accounts, query)) in
  let details = Call (catalogue, Sequence [ Work (500, 2000); Parallel [ query; query ] ]) in
  let product = Cached ({ prefix = "product"; by = Product; lifetime = 2000000 }, details) in
  let lookup = Retry ({ attempts = 2; timeout = 25000 }, Call (search, Work (3000, 1500))) in
  let related = Cached ({ prefix = "related"; by = Product; lifetime = 9000000 }, lookup) in
  let charge = Retry ({ attempts = 2; timeout = 200000 }, Call (payments, Flaky (5, Work (30000, 200)))) in
  let page steps = Call (gateway, Sequence [ session; Sequence steps; Work (800, 4000) ]) in
  [ { route = "/product"; weight = 50; plan = page [ Parallel [ product; related ] ] };
    { route = "/search"; weight = 25; plan = page [ Parallel [ lookup; lookup ]; product ] };
    { route = "/basket"; weight = 15; plan = page [ query; product ] };
    { route = "/checkout"; weight = 10; plan = page [ Parallel [ query; product ]; charge; query ] } ]

let rec choose endpoints ticket =
  match endpoints with
  | first :: rest -> if ticket < first.weight then first else choose rest (ticket - first.weight)
  | [] -> raise Not_found

(* Starts a request, and schedules the next. One second in five is a rush. *)
let rec arrive w endpoints remaining =
  if remaining > 0 then begin
    let { route; plan; _ } = choose endpoints (random 100) in
    let user = random (1 + random 100000) in
    let product = random (1 + random 20000) in
    let r = { path = route; user; product; arrived = w.now; latency = 0; reply = Error Timeout; spans = [] } in
    perform w r plan (fun reply ->
      r.reply <- reply;
      r.latency <- w.now - r.arrived;
      Dynarray.add_last w.log r);
    let gap = if w.now / 1000000 mod 5 = 4 then 300 else 600 in
    after w (random gap) (fun () -> arrive w endpoints (remaining - 1))
  end

(* The report *)

type usage = { mutable calls : int; mutable waited : int; mutable busy : int }

let describe = function Overloaded name -> name ^ " overloaded" | Timeout -> "timeout" | Crashed -> "crash"

let find_or_add table key make =
  match Strings.find_opt table key with
  | Some value -> value
  | None -> let value = make () in Strings.add table key value; value

let iter_sorted table f =
  Strings.to_seq_keys table |> List.of_seq |> List.sort String.compare
  |> List.iter (fun key -> f key (Strings.find table key))

let report w =
  let latencies = Strings.create 16 and faults = Strings.create 16 and usages = Strings.create 16 and sent = ref 0 in
  w.log |> Dynarray.iter (fun r ->
    (match r.reply with
     | Ok bytes ->
       sent := !sent + bytes;
       Dynarray.add_last (find_or_add latencies r.path Dynarray.create) r.latency
     | Error why -> incr (find_or_add faults (describe why) (fun () -> ref 0)));
    r.spans |> List.iter (fun s ->
      let total = find_or_add usages s.service (fun () -> { calls = 0; waited = 0; busy = 0 }) in
      total.calls <- total.calls + 1;
      total.waited <- total.waited + s.started - s.queued;
      total.busy <- total.busy + s.ended - s.started));
  Printf.printf "%d events, %d cache hits, %d bytes\n" w.scheduled w.hits !sent;
  iter_sorted latencies (fun path times ->
    let times = Dynarray.to_array times in
    let served = Array.length times in
    Array.stable_sort Int.compare times;
    Printf.printf "%s: %d served, p50 %d, p99 %d\n" path served times.(served / 2) times.(served * 99 / 100));
  iter_sorted usages (fun name u -> Printf.printf "%s: %d calls, waited %d, busy %d\n" name u.calls u.waited u.busy);
  iter_sorted faults (fun why count -> Printf.printf "%s: %d\n" why !count)

let () =
  let events = Dynarray.create () and log = Dynarray.create () in
  let w = { now = 0; scheduled = 0; hits = 0; events; cache = Strings.create 1024; log } in
  arrive w (shop ()) (int_of_string Sys.argv.(1));
  run w;
  report w
