// Colocations and orders as they are read from the CIB.

export interface Colocation {
  id: string;
  /** Both are empty in one that is made of sets. */
  resource: string;
  withResource: string;
  /** Whether it runs with the master of `withResource`. */
  withMaster: boolean;
  score: number;
  /** The resources in its sets. */
  inSets: string[];
}

export interface Order {
  id: string;
  /** Both are empty in one that is made of sets. */
  first: string;
  then: string;
  firstAction: string;
  thenAction: string;
  mandatory: boolean;
  /** The resources in its sets. */
  inSets: string[];
}
