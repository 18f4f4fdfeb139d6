(* Twin of life.lam. *)
let neighbours g row column =
  let n = Array.length g and count = ref 0 in
  for dr = -1 to 1 do
    for dc = -1 to 1 do
      if (dr <> 0 || dc <> 0) && g.((row + dr + n) mod n).((column + dc + n) mod n) then incr count
    done
  done;
  !count

let step g =
  let n = Array.length g in
  Array.init n (fun row ->
    Array.init n (fun column ->
      match g.(row).(column), neighbours g row column with
      | true, 2 | _, 3 -> true
      | _ -> false))

let () =
  let n = int_of_string Sys.argv.(1) and generations = int_of_string Sys.argv.(2) in
  let seed = ref 1 in
  let g = ref (Array.init n (fun _ -> Array.init n (fun _ ->
    seed := !seed * 48271 mod 2147483647;
    !seed mod 3 = 0))) in
  for _ = 1 to generations do g := step !g done;
  Printf.printf "%d\n" (Array.fold_left (Array.fold_left (fun alive cell -> alive + Bool.to_int cell)) 0 !g)
