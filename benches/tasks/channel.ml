(* Twin of channel.lam. The standard library has no channel between domains, so this is a ring under a mutex. *)

type channel = {
  items : int array;
  mutable first : int;
  mutable count : int;
  mutable is_closed : bool;
  lock : Mutex.t;
  has_room : Condition.t;
  has_items : Condition.t;
}

let create capacity =
  let lock = Mutex.create () and has_room = Condition.create () and has_items = Condition.create () in
  { items = Array.make capacity 0; first = 0; count = 0; is_closed = false; lock; has_room; has_items }

let send c item =
  Mutex.lock c.lock;
  while c.count = Array.length c.items do Condition.wait c.has_room c.lock done;
  c.items.((c.first + c.count) mod Array.length c.items) <- item;
  c.count <- c.count + 1;
  Mutex.unlock c.lock;
  Condition.signal c.has_items

let receive c =
  Mutex.lock c.lock;
  while c.count = 0 && not c.is_closed do Condition.wait c.has_items c.lock done;
  let item = if c.count = 0 then None else Some c.items.(c.first) in
  if c.count > 0 then (
    c.first <- (c.first + 1) mod Array.length c.items;
    c.count <- c.count - 1);
  Mutex.unlock c.lock;
  Condition.signal c.has_room;
  item

let close c =
  Mutex.protect c.lock (fun () -> c.is_closed <- true);
  Condition.broadcast c.has_items

let () =
  let argument position = int_of_string Sys.argv.(position) in
  let pairs = argument 1 and messages = argument 2 and numbers = create (argument 3) in
  let rec add_up sum = match receive numbers with Some n -> add_up (sum + n) | None -> sum in
  let receivers = List.init pairs (fun _ -> Domain.spawn (fun () -> add_up 0)) in
  let senders = List.init pairs (fun _ -> Domain.spawn (fun () -> for n = 1 to messages do send numbers n done)) in
  List.iter Domain.join senders;
  close numbers;
  Printf.printf "%d\n" (List.fold_left (fun total receiver -> total + Domain.join receiver) 0 receivers)
