(* Twin of examples/fannkuch.lam. *)

let count_flips (order : int array) (stack : int array) =
  for i = 0 to Array.length order - 1 do stack.(i) <- order.(i) done;
  let flips = ref 0 in
  while stack.(0) <> 0 do
    let low = ref 0 and high = ref stack.(0) in
    while !low < !high do
      let held = stack.(!low) in
      stack.(!low) <- stack.(!high);
      stack.(!high) <- held;
      incr low;
      decr high
    done;
    incr flips
  done;
  !flips

let rec next_order (order : int array) turns last =
  last < Array.length order && begin
    let first = order.(0) in
    for i = 0 to last - 1 do order.(i) <- order.(i + 1) done;
    order.(last) <- first;
    turns.(last) <- turns.(last) + 1;
    turns.(last) <= last || (turns.(last) <- 0; next_order order turns (last + 1))
  end

let () =
  let size = int_of_string Sys.argv.(1) in
  let order = Array.init size Fun.id and stack = Array.make size 0 and turns = Array.make size 0 in
  let rec visit checksum most sign =
    let flips = count_flips order stack in
    let checksum = checksum + sign * flips and most = Int.max most flips in
    if next_order order turns 1 then visit checksum most (-sign) else (checksum, most)
  in
  let checksum, most = visit 0 0 1 in
  Printf.printf "%d\nPfannkuchen(%d) = %d\n" checksum size most
