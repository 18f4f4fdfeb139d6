(* Twin of regex_match.lam. *)
type regex = Range of char * char | Then of regex * regex | Either of regex * regex | Star of regex

let rec matches r text at next =
  match r with
  | Range (low, high) -> at < String.length text && text.[at] >= low && text.[at] <= high && next (at + 1)
  | Then (a, b) -> matches a text at (fun i -> matches b text i next)
  | Either (a, b) -> matches a text at next || matches b text at next
  | Star a -> matches a text at (fun i -> i > at && matches r text i next) || next at

let one c = Range (c, c)
let plus r = Then (r, Star r)

let () =
  let length = int_of_string Sys.argv.(1) and seed = ref 1 in
  let text = String.init length (fun _ ->
    seed := !seed * 48271 mod 2147483647;
    "aaabbbcccdde01@.".[!seed mod 16]) in
  let word = plus (Either (Range ('a', 'z'), Range ('0', '9'))) in
  let patterns = [
    Then (word, Then (one '@', Then (word, Then (one '.', word))));
    Then (Star (Either (one 'a', Either (one 'b', Then (one 'c', one 'd')))), Then (one 'e', Range ('0', '9')));
    Then (Star (Range ('a', 'e')), Then (plus (Range ('a', 'c')), Then (one '0', one '1'))) ] in
  List.iter (fun pattern ->
    let count = ref 0 and total = ref 0 in
    for start = 0 to length - 1 do
      if matches pattern text start (fun stop -> total := !total + stop - start; true) then incr count
    done;
    Printf.printf "%d matches of %d bytes\n" !count !total) patterns
